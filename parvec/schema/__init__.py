"""What a store looks like: tables, views and macros."""
