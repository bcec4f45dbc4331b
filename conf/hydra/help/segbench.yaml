app_name: segbench run
header: "segbench run [-m] [OVERRIDE...]: train, score and log to MLflow."
footer: "--cfg job prints a command's config, and --hydra-help lists Hydra's own flags."
template: |
  ${hydra.help.header}

  Pick one option from a group, or change one setting. With -m, commas make a sweep.

    segbench run segmenter=fastcrf corpus=pku segmenter.epochs=5
    segbench run -m segmenter=fmm,jieba,fastcrf corpus=pku,msr launcher=joblib
    segbench run corpus=files corpus.train=train.txt corpus.test=test.txt
    segbench run experiment=bakeoff
    segbench run pipeline=tagging corpus=people_daily segmenter=fastcrf tagger.epochs=3
    segbench run pipeline=ner pipeline.gold=gold.conll pipeline.predicted=system.conll

  == Groups ==
  pipeline is the task, corpus the data, and segmenter the model. scorer and tagger follow pipeline.
  tracking says where runs are logged, launcher where jobs run. experiment is a predefined sweep.

  $APP_CONFIG_GROUPS
  == Settings ==
  Add an option to see its settings: segbench run segmenter=crf --help

  $CONFIG
  ${hydra.help.footer}
