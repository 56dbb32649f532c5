retired: false
