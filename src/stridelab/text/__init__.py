"""Text as people and models write and read it: numerals, escapes and grammars."""
