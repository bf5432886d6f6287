"""The reader's edition: each page as a plain notebook. docs/publishing.md says what differs."""
