apiVersion: 1
providers:
  - name: caselink
    type: file
    options:
      path: /etc/grafana/dashboards
