"""Games that are described, by a rules file or an imported tree, and need no code of their own."""
