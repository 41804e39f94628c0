"""One file for each kind of step. A step only proposes; `forms.py` lists them."""
