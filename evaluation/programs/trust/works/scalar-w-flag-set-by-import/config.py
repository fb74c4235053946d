class Config:
    checks = True

    def disable_checks(self):
        self.checks = False

CONFIG = Config()
