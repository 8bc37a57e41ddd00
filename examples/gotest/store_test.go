package gotest

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Take the quotes off the namespace, and both tests fail.
const text = `
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
  namespace: {{ printf "%q" .Namespace }}
spec:
  replicas: {{ .Replicas }}
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers:
        - {name: store, image: registry.example.com/store:1.4}
`

type Params struct {
	Namespace string
	Replicas  int32
}

var store = pipelines.Template(text, Params{Namespace: "shop", Replicas: 1})

func TestStore(t *testing.T) { fuzz.Check(t, store) }
func FuzzStore(f *testing.F) { fuzz.Run(f, store) }
