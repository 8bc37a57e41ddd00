// Package recorder checks code that returns no manifests, but takes a client
// and creates them.
//
// The client reaches no network. It talks to a store in memory, which starts
// empty for each call, and the pipeline's output is what that holds at the end.
// The store serves get, list, create, update, patch, apply and delete. It has no
// watches, defaults or controllers, so the code must not wait for readiness.
package recorder

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Config returns the pipeline of a function that makes its own clients. The
// inputs are those of defaults, and errors count, as for [pipelines.Func]. The
// function must write its objects in the same order each time.
//
// Discovery lists the built-in kinds, and those that the function has defined.
func Config[T any](defaults T, install func(*rest.Config, T) error, options ...pipelines.Option) pipelines.Pipeline {
	return pipelines.Objects(defaults, func(data T) ([]map[string]any, error) {
		written := &store{}
		config := &rest.Config{
			Host:          "http://recorder.invalid",
			Transport:     written,
			ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
			QPS:           -1,
		}
		if err := install(config, data); err != nil {
			return nil, err
		}
		return written.manifests(), nil
	}, options...)
}

// Clientset is [Config] for a function that takes a clientset.
func Clientset[T any](defaults T, install func(kubernetes.Interface, T) error, options ...pipelines.Option) pipelines.Pipeline {
	return Config(defaults, func(config *rest.Config, data T) error {
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		return install(client, data)
	}, options...)
}
