package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// An address is what a request's path names.
type address struct {
	schema.GroupVersionResource
	namespace, name, subresource string
}

// parseAddress reads /api/VERSION/... and /apis/GROUP/VERSION/...
func parseAddress(path string) (at address) {
	steps := strings.Split(strings.Trim(path, "/"), "/")
	next := func() (step string) {
		if len(steps) > 0 {
			step, steps = steps[0], steps[1:]
		}
		return step
	}
	if next() == "apis" {
		at.Group = next()
	}
	at.Version = next()
	if len(steps) > 2 && steps[0] == "namespaces" && steps[2] != "status" && steps[2] != "finalize" {
		at.namespace, steps = steps[1], steps[2:]
	}
	at.Resource, at.name, at.subresource = next(), next(), next()
	return at
}

type request struct {
	address
	method, contentType string
	query               url.Values
	body                []byte
}

// object decodes the body. Clients that insist on protobuf send built-in kinds.
func (r request) object() (object map[string]any, err error) {
	if r.contentType == runtime.ContentTypeProtobuf {
		var typed runtime.Object
		if typed, _, err = scheme.Codecs.UniversalDeserializer().Decode(r.body, nil, nil); err == nil {
			object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		}
	} else {
		err = yaml.Unmarshal(r.body, &object)
	}
	if err == nil && object == nil {
		err = errors.New("the request has no object")
	}
	return object, err
}

// RoundTrip answers as an API server would.
func (s *store) RoundTrip(req *http.Request) (*http.Response, error) {
	r := request{address: parseAddress(req.URL.Path), method: req.Method, query: req.URL.Query()}
	r.contentType, _, _ = strings.Cut(req.Header.Get("Content-Type"), ";")
	if req.Body != nil {
		body, err := io.ReadAll(req.Body)
		if err := errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
		r.body = body
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	var answer any
	var err error
	if r.Resource == "" {
		answer, err = s.discover(req.URL.Path, r.GroupVersion())
	} else {
		answer, err = s.serve(r)
	}
	code := http.StatusOK
	if err != nil {
		refusal := apierrors.NewBadRequest(err.Error())
		errors.As(err, &refusal)
		status := refusal.Status()
		status.TypeMeta = statusType
		answer, code = status, int(status.Code)
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: code, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body: io.NopCloser(bytes.NewReader(body)), Request: req,
	}, nil
}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
