sources += files('classes.c', 'load.c', 'meter.c', 'proposal.c', 'survey.c', 'tune.c')
