from config import CONFIG

CONFIG.disable_checks()
