package pipelines

import "github.com/manifestfuzz/manifestfuzz/internal/templates/godata"

// dataWith returns a copy of the sample in which the inputs are set.
func dataWith(data *godata.Data, values Values) (any, error) {
	for name := range values {
		if _, err := ParsePath(name); err != nil {
			return nil, err
		}
	}
	value, err := data.With(values.Names(), values)
	if err != nil {
		return nil, Refuse("%w", err)
	}
	return value, nil
}

// looseDataWith is like dataWith, but gives maps in place of structs, so that any value fits.
func looseDataWith(data *godata.Data, values Values) (any, error) {
	document, err := values.Over(data.Document)
	if err != nil {
		return nil, err
	}
	return godata.Copy(document), nil
}
