package roster

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Files is read-only access to one file, or to all files under a directory. [FilesAt], [FilesIn]
// and [FilesOf] make one.
//
// Long reads come as calls of at most 256 KiB, from which a wrapper can show progress, or which it
// can fail to cancel. An error or a panic in a method becomes the cause of an [ErrStorage].
type Files interface {
	// List gives each file. Those more than three parts deep may be left out.
	List() ([]ListedFile, error)
	// ReadAt fills all of buffer from a listed file, and must not keep it. The range lies within the listed length.
	ReadAt(path string, offset int64, buffer []byte) error
}

// ListedFile is one of some [Files].
type ListedFile struct {
	// Path is relative to the directory, with / between its parts. A lone file may have any, even an empty one.
	Path string
	// Length is in bytes.
	Length int64
}

// FilesAt gives the file or directory at a path. It follows symbolic links, and keeps nothing open.
func FilesAt(path string) Files { return localFiles(path) }

// FilesIn gives all of a file system, whose files must implement [io.ReaderAt].
func FilesIn(fsys fs.FS) Files { return tree{fsys} }

// FilesOf gives a lone file of this length.
func FilesOf(content io.ReaderAt, length int64) Files { return loneFile{content, length} }

type loneFile struct {
	content io.ReaderAt
	length  int64
}

func (f loneFile) List() ([]ListedFile, error) { return []ListedFile{{"", f.length}}, nil }

func (f loneFile) ReadAt(_ string, offset int64, buffer []byte) error {
	return fill(f.content, offset, buffer)
}

type localFiles string

func (root localFiles) List() ([]ListedFile, error) {
	info, err := os.Stat(string(root))
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return tree{os.DirFS(string(root))}.List()
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: string(root), Err: errNoRandomAccess}
	}
	return []ListedFile{{info.Name(), info.Size()}}, nil
}

func (root localFiles) ReadAt(path string, offset int64, buffer []byte) error {
	folder := string(root)
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		folder = filepath.Dir(folder)
	}
	return tree{os.DirFS(folder)}.ReadAt(path, offset, buffer)
}

type tree struct{ fs.FS }

func (t tree) List() ([]ListedFile, error) { return t.walk(".", 3) }

func (t tree) walk(folder string, depth int) (files []ListedFile, err error) {
	entries, err := fs.ReadDir(t.FS, folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		// Unlike the entry, Stat follows a link, as to a WAL on a disk of its own.
		switch info, err := fs.Stat(t.FS, name); {
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			files = append(files, ListedFile{name, info.Size()})
		// A data directory is often the top of a volume, where only root may look in lost+found.
		case info.IsDir() && depth > 1 && entry.Name() != "lost+found":
			inner, err := t.walk(name, depth-1)
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, nil
}

func (t tree) ReadAt(path string, offset int64, buffer []byte) error {
	file, err := t.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = errNoRandomAccess
	if content, ok := file.(io.ReaderAt); ok {
		err = fill(content, offset, buffer)
	}
	if _, isNamed := errors.AsType[*fs.PathError](err); err != nil && !isNamed {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return err
}

var errNoRandomAccess = errors.New("the file has no random access")

func fill(content io.ReaderAt, offset int64, buffer []byte) error {
	switch n, err := content.ReadAt(buffer, offset); {
	case n == len(buffer) && (err == nil || err == io.EOF):
		return nil
	case err == nil || err == io.EOF:
		return io.ErrUnexpectedEOF
	default:
		return err
	}
}
