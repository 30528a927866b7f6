# yaml-language-server: $schema=../schemas/task.schema.json
- id: runtime-port
  name: The runtime speaks HTTP on its port
  description: A connection is accepted, and a bare request gets an answer
  every: 30s
  tcp:
    host: 127.0.0.1
    port: 7470
    dialogue:
      - send: "GET /healthz HTTP/1.0\r\n\r\n"
      - expectRegex: ^HTTP/1\.1 200
  tests:
    - name: another program has the port
      response: { reply: "SSH-2.0-OpenSSH_9.2\r\n" }
      outcome: fail

- id: runtime-dashboard
  name: The dashboard loads
  description: The script that the dashboard's page names can be fetched
  every: 30s
  steps:
    - name: page
      url: ${{ vars.runtime }}/
      capture:
        link: body.split(' src="')[1].split('"')[0]
    - name: script
      url: ${{ steps.link }}
      expect:
        - headers["content-type"].startsWith("text/javascript")
  tests:
    - name: the page has lost its script
      response: { steps: { page: { body: <p>Hello</p> } } }
      outcome: fail
      reason: cannot capture link
