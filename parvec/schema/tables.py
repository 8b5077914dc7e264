CLASSES = ("<unk>", "<rw>", "<RW>", "<num>", "<NUM>")
