apiVersion: 1
providers:
  - name: Slackwater
    type: file
    options:
      path: /etc/grafana/dashboards
