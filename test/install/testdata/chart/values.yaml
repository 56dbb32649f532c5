level: info
workers: 1
