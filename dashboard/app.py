"""`panel serve dashboard/app.py`. Panel runs this file again for each visitor."""

from dashboard.page.session import start_visit

start_visit()
