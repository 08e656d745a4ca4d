"""Statistics, anomalies, clusters, seasons and charts of records. Only `requests` is cheap to import."""
