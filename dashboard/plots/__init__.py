"""The figure kit: charts are described once, then drawn live by Bokeh or for print by HoloViews."""
