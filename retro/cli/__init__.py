"""The command line: all printing, prompts and exit codes. One file a command."""
