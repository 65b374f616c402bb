"""The paper's experiments, tables and figures. Only the command line imports this."""
