apiVersion: 1

providers:
  - name: paretostream
    type: file
    options:
      path: /etc/grafana/dashboards
