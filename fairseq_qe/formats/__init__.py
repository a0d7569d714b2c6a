"""The files that users give and get: WMT's layout, tables, fairseq's logs and estimates."""
