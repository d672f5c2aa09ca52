"""`Memory("https://host")`: the same classes, whose methods ask a server. No model is loaded."""
