"""From files to passages, and searching, answering and extracting from those."""
