package envtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

type request struct {
	method, path string
	query        url.Values
	// contentType is JSON if empty.
	contentType string
	body        any
}

type response struct {
	code     int
	body     []byte
	warnings []string
}

func (r response) ok() bool { return r.code/100 == 2 }

func (r response) unexpected() error {
	return fmt.Errorf("the API server answered %d: %.500s", r.code, bytes.TrimSpace(r.body))
}

// do sends one request. client-go's own clients take a third more CPU time for each.
func (p *plane) do(ctx context.Context, r request) (response, error) {
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return response{}, err
		}
	}
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	target := url.URL{Scheme: "https", Host: p.Address, Path: r.path, RawQuery: r.query.Encode()}
	req, err := http.NewRequestWithContext(limited, r.method, target.String(), bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	req.Header.Set("User-Agent", "manifestfuzz")
	answer, err := p.client.Do(req)
	if err == nil {
		defer func() { _ = answer.Body.Close() }()
		body, err = io.ReadAll(answer.Body)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return response{}, fmt.Errorf("the API server gave no answer within %v", p.timeout)
	case err != nil:
		return response{}, fmt.Errorf("asking the API server: %w", err)
	}
	result := response{code: answer.StatusCode, body: body}
	warnings, _ := utilnet.ParseWarningHeaders(answer.Header["Warning"])
	for _, warning := range warnings {
		result.warnings = append(result.warnings, warning.Text)
	}
	slices.Sort(result.warnings)
	return result, nil
}

// expect makes a request that must succeed, and decodes the answer if into is not nil.
func (p *plane) expect(ctx context.Context, r request, into any) error {
	answer, err := p.do(ctx, r)
	switch {
	case err != nil:
		return err
	case !answer.ok():
		return fmt.Errorf("%s %s: %w", r.method, r.path, answer.unexpected())
	case into == nil:
		return nil
	}
	return json.Unmarshal(answer.body, into)
}

// A resource is where the objects of one kind are sent.
type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

func (r resource) path(namespace string) string {
	path := versionPath(r.GroupVersion())
	if r.namespaced {
		path += "/namespaces/" + namespace
	}
	return path + "/" + r.Resource
}

func versionPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}
