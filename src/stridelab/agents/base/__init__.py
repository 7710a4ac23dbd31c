"""What every design builds on: its interface, its access to models, and the reader of replies."""
