#!/usr/bin/env python3
"""Sends one message through SMTP_HOST."""
import argparse
import os
import smtplib
import ssl
from email.message import EmailMessage
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--to", "--subject", "--body"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--attach", type=Path)
    args = parser.parse_args()

    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = os.environ["MAIL_FROM"], args.to, args.subject
    message.set_content(args.body)
    if args.attach:
        message.add_attachment(args.attach.read_bytes(), "application", "octet-stream", filename=args.attach.name)
    with smtplib.SMTP(os.environ["SMTP_HOST"], 587) as server:
        server.starttls(context=ssl.create_default_context())
        server.send_message(message)


if __name__ == "__main__":
    main()
