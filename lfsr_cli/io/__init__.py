"""Reading and writing light fields. Layouts, file formats and names end here."""
