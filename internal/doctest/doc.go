// Package doctest checks the links of the README and the docs, and what they say of the layout.
package doctest
