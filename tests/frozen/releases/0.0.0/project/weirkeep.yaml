network:
  allow: [127.0.0.1]
alerts: [{webhook: 'https://alerts.example/hook'}]
semantic: {embeddings: {enabled: false}}
