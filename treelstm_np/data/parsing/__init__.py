"""From text to trees: spaCy pipelines, and files of dependency or constituency trees."""
