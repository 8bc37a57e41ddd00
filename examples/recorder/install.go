// Package recorder is an installer that returns no manifests: it takes a client
// and creates them. Its first form fails in a namespace such as 111.
package recorder

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

const service = `
apiVersion: v1
kind: Service
metadata:
  name: store
  namespace: %s
spec:
  ports:
  - port: 2379
`

// Params are what the installer's user chooses.
type Params struct{ Namespace string }

// InstallBroken pastes the namespace into YAML as it is.
func InstallBroken(client kubernetes.Interface, p Params) error {
	return create(client, fmt.Sprintf(service, p.Namespace))
}

// InstallMended quotes it.
func InstallMended(client kubernetes.Interface, p Params) error {
	return create(client, fmt.Sprintf(service, strconv.Quote(p.Namespace)))
}

func create(client kubernetes.Interface, manifest string) error {
	var object corev1.Service
	if err := runtime.DecodeInto(scheme.Codecs.UniversalDecoder(), []byte(manifest), &object); err != nil {
		return err
	}
	_, err := client.CoreV1().Services(object.Namespace).Create(context.Background(), &object, metav1.CreateOptions{})
	return err
}
