"""The HTML report and its tables. `page.write_report` puts together the sections that the other modules build."""
