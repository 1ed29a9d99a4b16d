global:
  scrape_interval: 2s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: trainer
    authorization:
      credentials_file: /secrets/token
    static_configs:
      - targets: ["trainer:8000"]

  - job_name: replica
    authorization:
      credentials_file: /secrets/token
    dns_sd_configs:
      # The dot keeps the host's search domains out, so the token never leaves the stack.
      - names: ["replica."]
        type: A
        port: 8000
