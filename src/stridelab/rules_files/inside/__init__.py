"""The program that runs inside the sandbox, beside the rules.

Its files are joined into one text. They keep to the Python that the sandbox has, and are written
for speed there: a call costs as much as twenty other instructions.
"""
