# Known copies of a data set that are not the original, by a fingerprint of their files' content.
# The remark joins the data set's title in every table and figure. docs/data.md describes them.
4ac44edb81c1e96524f8: rebuilt # Mostafiz
02b394d544b8ce0f1c98: rebuilt # Dataset 2
