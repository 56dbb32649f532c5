resources:
  - web.example.com_websites.yaml
