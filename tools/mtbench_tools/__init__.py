"""The code behind the programs in tools/."""
