from workbench.files import save_text as save_text
