level: debug
