// Package doctest checks the links of the README and the docs.
package doctest
