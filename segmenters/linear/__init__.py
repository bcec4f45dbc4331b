"""One linear model over one set of features, with three trainers: crfsuite, CRF and SVM."""
