global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # Compose's DNS lists every replica of a service, so scaling needs no change here.
  - job_name: caselink
    dns_sd_configs:
      - names: [linkage, risk]
        type: A
        port: 9301
