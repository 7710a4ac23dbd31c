"""Games made by other tools. Each becomes the text of a Gambit file, which a stored run keeps."""
