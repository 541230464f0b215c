"""The cxr-repro command. Nothing else imports this package."""
