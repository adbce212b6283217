global:
  # Short enough to watch a 10 s idleness timeout run out. Grafana's data source names the same interval.
  scrape_interval: 2s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  # Docker answers a service's name with the address of each of its containers, so --scale needs no change here.
  - job_name: slackwater
    dns_sd_configs:
      - names: [no-idleness, with-idleness]
        type: A
        port: 8080
        refresh_interval: 5s

  - job_name: fleet
    static_configs:
      - targets: ["fleet:8080"]
