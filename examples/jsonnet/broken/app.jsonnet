// The account is named after the instance, and the pod asks for a fixed name.
function(name, region) [
  {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: name },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: name },
    spec: {
      selector: { matchLabels: { app: 'ledger' } },
      template: {
        metadata: { labels: { app: 'ledger' } },
        spec: {
          serviceAccountName: 'ledger',
          containers: [{
            name: 'main',
            image: 'example.com/ledger:1.0',
            env: [{ name: 'REGION', value: region }],
          }],
        },
      },
    },
  },
]
