package reconciler

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	installer "sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A cluster is the server on which a process runs its reconcilers, one case at a
// time. It is not the judge's: a reconciler uses real names, and may list all there is.
type cluster struct {
	// server is held so that it is not collected, which would end it.
	server *envtest.Server
	config *rest.Config
	// turn holds a token while a case runs, and guards the rest.
	turn       chan struct{}
	mapper     meta.RESTMapper
	defined    map[string]map[string]any
	namespaces map[string]bool
}

// The server ends with the process.
var theCluster = sync.OnceValues(func() (*cluster, error) {
	server, err := envtest.Start(context.Background(), envtest.Options{Version: os.Getenv("MANIFESTFUZZ_KUBE_VERSION")})
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(server.Config())
	config.QPS, config.DisableCompression, config.WarningHandlerWithContext = -1, true, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	return &cluster{server: server, config: config, turn: make(chan struct{}, 1), defined: map[string]map[string]any{}, namespaces: map[string]bool{}}, nil
})

// define installs the definitions that the server does not hold in this form.
func (c *cluster) define(definitions []map[string]any) error {
	var missing []*apiextensions.CustomResourceDefinition
	for _, content := range definitions {
		if old := c.defined[model.DefinedKind(content)]; reflect.ValueOf(old).Pointer() == reflect.ValueOf(content).Pointer() {
			continue
		} else if !reflect.DeepEqual(old, content) {
			definition, err := typedDefinition(content)
			if err != nil {
				return err
			}
			// No webhook runs here.
			definition.Spec.Conversion = nil
			missing = append(missing, definition)
		}
	}
	if len(missing) > 0 {
		if _, err := installer.InstallCRDs(c.config, installer.CRDInstallOptions{CRDs: missing}); err != nil {
			return fmt.Errorf("installing the definitions: %w", err)
		}
		plain, err := rest.HTTPClientFor(c.config)
		if err != nil {
			return err
		}
		if c.mapper, err = apiutil.NewDynamicRESTMapper(c.config, plain); err != nil {
			return err
		}
	}
	for _, content := range definitions {
		c.defined[model.DefinedKind(content)] = content
	}
	return nil
}
