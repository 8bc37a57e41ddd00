package goscan

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// A module reads the packages of one Go module as they are needed.
type module struct {
	// path is empty for source that has no go.mod above it.
	path, root string
	fileSet    *token.FileSet
	packages   map[string]*pkg
}

type pkg struct {
	module *module
	name   string
	files  []*File
	// values, types and funcs hold the top-level declarations. A method goes by Type.Name.
	values, types, funcs map[string][]term
	err                  error
}

// A File is a Go source file.
type File struct {
	// Path is absolute.
	Path string
	Text string

	pkg     *pkg
	syntax  *ast.File
	imports map[string]string
}

func moduleOf(dir string) *module {
	m := &module{fileSet: token.NewFileSet(), packages: map[string]*pkg{}}
	for ; ; dir = filepath.Dir(dir) {
		if text, err := userfile.Read(filepath.Join(dir, "go.mod")); err == nil {
			m.path, m.root = modfile.ModulePath(text), dir
			return m
		}
		if dir == filepath.Dir(dir) {
			return m
		}
	}
}

// imported returns a package of the module, or nil for any other.
func (m *module) imported(importPath string) *pkg {
	below, ok := strings.CutPrefix(importPath+"/", m.path+"/")
	if !ok || m.path == "" || path.Clean(importPath) != importPath {
		return nil
	}
	return m.load(filepath.Join(m.root, below))
}

func (m *module) load(dir string) *pkg {
	if p, ok := m.packages[dir]; ok {
		return p
	}
	p := &pkg{module: m, values: map[string][]term{}, types: map[string][]term{}, funcs: map[string][]term{}}
	m.packages[dir] = p
	var paths []string
	paths, p.err = sourceFiles(dir)
	for _, name := range paths {
		if err := p.read(name); p.err == nil {
			p.err = err
		}
	}
	return p
}

// sourceFiles leaves out tests, and the files that the go command ignores by their names.
func sourceFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && name[0] != '.' && name[0] != '_' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

var versionSuffix = regexp.MustCompile(`[./]v\d+$`)

func (p *pkg) read(name string) error {
	// Offsets count the bytes on disk, so a byte-order mark stays.
	text, err := userfile.Read(name)
	if err != nil {
		return err
	}
	syntax, err := parser.ParseFile(p.module.fileSet, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || isIgnored(syntax) {
		return err
	}
	file := &File{Path: name, Text: string(text), pkg: p, syntax: syntax, imports: map[string]string{}}
	for _, spec := range syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			file.imports[spec.Name.Name] = importPath
			continue
		}
		file.imports[path.Base(importPath)] = importPath
		if short := path.Base(versionSuffix.ReplaceAllString(importPath, "")); file.imports[short] == "" {
			file.imports[short] = importPath
		}
	}
	p.name, p.files = syntax.Name.Name, append(p.files, file)
	for _, declaration := range syntax.Decls {
		p.declare(file, declaration)
	}
	return nil
}

func isIgnored(file *ast.File) bool {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if condition, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < file.Package {
				return condition.String() == "ignore"
			}
		}
	}
	return false
}

func (p *pkg) declare(file *File, declaration ast.Decl) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		name := declaration.Name.Name
		if declaration.Recv != nil && len(declaration.Recv.List) == 1 {
			name = typeName(declaration.Recv.List[0].Type) + "." + name
		}
		if declaration.Body != nil {
			p.funcs[name] = append(p.funcs[name], term{scope: &scope{file: file, function: declaration}})
		}
	case *ast.GenDecl:
		top := &scope{file: file}
		for _, spec := range declaration.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				p.types[spec.Name.Name] = append(p.types[spec.Name.Name], top.term(spec.Type))
			case *ast.ValueSpec:
				for i, name := range spec.Names {
					p.values[name.Name] = append(p.values[name.Name], top.declared(spec, i, declaration.Tok == token.CONST))
				}
			}
		}
	}
}

func typeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.IndexExpr:
		return typeName(e.X)
	}
	return ""
}

func (f *File) offset(pos token.Pos) int { return int(pos - f.syntax.FileStart) }
