// Package operator is a small operator, with faults that can be switched on one by
// one. A Shop becomes a Deployment, a Service and, if it has backups, a CronJob.
package operator

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Scheme knows the Shop, and the built-in kinds.
var Scheme = runtime.NewScheme()

func init() {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	Scheme.AddKnownTypes(version, &Shop{})
	metav1.AddToGroupVersion(Scheme, version)
	utilruntime.Must(clientgoscheme.AddToScheme(Scheme))
}

// A Shop is a web server. Its definition is crd.yaml.
type Shop struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ShopSpec   `json:"spec"`
	Status ShopStatus `json:"status,omitzero"`
}

// ShopSpec is what the user asks for.
type ShopSpec struct {
	Image      string            `json:"image"`
	PullPolicy corev1.PullPolicy `json:"pullPolicy,omitempty"`
	Replicas   *int32            `json:"replicas,omitempty"`
	Tier       string            `json:"tier,omitempty"`
	Hosts      []string          `json:"hosts,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	Metrics    bool              `json:"metrics,omitempty"`
	Debug      bool              `json:"debug,omitempty"`
	Backup     *Backup           `json:"backup,omitempty"`
}

// Backup says when to copy the data.
type Backup struct {
	Schedule string `json:"schedule,omitempty"`
}

// ShopStatus is what the operator reports.
type ShopStatus struct {
	Ready int32 `json:"ready,omitempty"`
}

// DeepCopyObject makes a Shop a [runtime.Object].
func (s *Shop) DeepCopyObject() runtime.Object {
	c := *s
	s.DeepCopyInto(&c.ObjectMeta)
	c.Spec.Hosts, c.Spec.Env = slices.Clone(s.Spec.Hosts), maps.Clone(s.Spec.Env)
	if s.Spec.Replicas != nil {
		c.Spec.Replicas = new(*s.Spec.Replicas)
	}
	if s.Spec.Backup != nil {
		c.Spec.Backup = new(*s.Spec.Backup)
	}
	return &c
}
